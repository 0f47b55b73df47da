format: 1
name: customer_phone
version: 1
description: A customer's phone, by customer number.
app: sql_ledger
inputs:
  customer:
    type: string
outputs:
  phone:
    type: string
steps:
- do: click
  target:
    role: button
    name: Customers
    link: call:/SwitchMenu/sub22
    kind: div
    frame: acc_menu
  reveals: true
- do: click
  target:
    role: button
    name: Reports
    link: call:/SwitchMenu/sub24
    kind: div
    frame: acc_menu
    needs: [link]
  reveals: true
- do: click
  target:
    role: link
    name: Search
    link: ct.pl?path=*&action=search&level=Customers--Reports--Search&login=*&js=*&db=customer
    frame: acc_menu
  sends: [GET ct.pl action=search]
- do: fill
  target:
    role: textbox
    name: Customer Number
    field: customernumber
    form: ct.pl
    frame: main_window
    before: notes
    unlike: [Customer, name]
  value: '{customer}'
- do: click
  target:
    role: button
    name: Continue
    field: action
    kind: submit
    form: ct.pl
    sole_submit: true
    frame: main_window
    before: l_enddate
  holds: [4]
  sends:
  - POST ct.pl action=Continue nextsub=list_names ARAP address city closed contact customernumber db email interval
    l_amount l_contact l_email l_name l_phone l_tax l_total login month name notes open path phone startdatefrom
    startdateto state status transdatefrom transdateto year zipcode
- do: read
  given:
  - text: '{*} Number : {customer}'
    frame: main_window
  output: phone
  target:
    role: cell
    frame: main_window
    hit:
      input: customer
      mentioned_in: E-mail
      shape: A9999
    column: Phone
    column_marks:
      Phone: sort=phone
    unlike: [Customer, Contact, E-mail]
outcomes:
- code: NOT_FOUND
  after: 5
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown customer gives NOT_FOUND.
  cautions:
  - The list in step 6 has no column for customer, and the app also finds parts of keys. A key of another shape
    than the example stops, unless the row mentions it.
