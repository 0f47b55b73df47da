format: 1
name: customer_details
version: 1
description: A customer's name, city and credit limit.
app: sql_ledger
inputs:
  customer:
    type: string
outputs:
  name:
    type: string
  city:
    type: string
  credit_limit:
    type: money
formats:
  decimal: .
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
- do: click
  given:
  - text: '{*} Number : {customer}'
    frame: main_window
  target:
    role: link
    link: ct.pl?action=edit&id=*&db=*&path=*&login=*&status=*&callback=*
    frame: main_window
    hit:
      input: customer
      mentioned_in: E-mail
    column: Customer
    column_marks:
      Customer: sort=name
    unlike: [Contact, Phone, E-mail]
  sends: [GET ct.pl action=edit]
- do: read
  given:
  - text: '{customer}'
    where: field
    label: customernumber
    frame: main_window
  output: name
  target:
    role: textbox
    name: Customer
    field: name
    form: ct.pl
    frame: main_window
    before: customernumber
    unlike: [Customer Number, customernumber]
- do: read
  given:
  - text: '{customer}'
    where: field
    label: customernumber
    frame: main_window
  output: city
  target:
    role: textbox
    name: City
    field: city
    form: ct.pl
    frame: main_window
    before: address2
    needs: [field]
- do: read
  given:
  - text: '{customer}'
    where: field
    label: customernumber
    frame: main_window
  output: credit_limit
  target:
    role: textbox
    name: Credit Limit
    field: creditlimit
    form: ct.pl
    frame: main_window
    before: arap_accno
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
