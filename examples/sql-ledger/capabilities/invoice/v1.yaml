format: 1
name: invoice
version: 1
description: An invoice's date, customer and total.
app: sql_ledger
inputs:
  invoice:
    type: string
outputs:
  date:
    type: date
  customer:
    type: string
  total:
    type: money
formats:
  decimal: .
steps:
- do: click
  target:
    role: button
    name: AR
    link: call:/SwitchMenu/sub2
    kind: div
    frame: acc_menu
  reveals: true
- do: click
  target:
    role: button
    name: Reports
    link: call:/SwitchMenu/sub7
    kind: div
    frame: acc_menu
    needs: [link]
  reveals: true
- do: click
  target:
    role: link
    name: Transactions
    link: ar.pl?path=*&action=search&level=AR--Reports--Transactions&login=*&js=*&nextsub=transactions
    frame: acc_menu
  sends:
  - GET ar.pl action=search nextsub=transactions
- do: fill
  target:
    role: textbox
    name: Invoice Number
    field: invnumber
    form: ar.pl
    frame: main_window
    before: customer
    unlike: [Order Number, PO Number, ordnumber, ponumber]
  value: '{invoice}'
- do: click
  target:
    role: button
    name: Continue
    field: action
    kind: submit
    form: ar.pl
    sole_submit: true
    frame: main_window
    before: l_subtotal
  holds: [4]
  sends:
  - POST ar.pl action=continue,Continue nextsub=transactions AR customer description helpref interval invnumber
    l_amount l_description l_invnumber l_name l_paid l_transdate login memo month notes open ordnumber outstanding
    path ponumber shippingpoint shipvia sort source summary title transdatefrom transdateto waybill year
- do: read
  output: date
  target:
    role: cell
    frame: main_window
    row:
      Invoice: '{invoice}'
    column: Date
    column_marks:
      Date: sort=transdate
      Invoice: sort=invnumber
    unlike: [Description, Customer, Total, Paid]
- do: read
  output: customer
  target:
    role: cell
    frame: main_window
    row:
      Invoice: '{invoice}'
    column: Customer
    column_marks:
      Customer: sort=name
      Invoice: sort=invnumber
    unlike: [Date, Description, Total, Paid]
- do: read
  output: total
  target:
    role: cell
    frame: main_window
    row:
      Invoice: '{invoice}'
    column: Total
    column_marks:
      Invoice: sort=invnumber
    unlike: [Date, Description, Customer, Paid]
outcomes:
- code: NOT_FOUND
  after: 5
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown invoice gives NOT_FOUND.
