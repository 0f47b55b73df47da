format: 1
name: savings_balance
version: 1
app: teller
inputs:
  member_id:
    type: string
outputs:
  savings_balance:
    type: money
formats:
  decimal: .
steps:
- do: click
  target:
    role: link
    name: Member Search
    link: search
    frame: menu
  sends: [GET search]
- do: fill
  target:
    role: textbox
    name: Member No. or Name
    field: q
    form: search
    frame: main
  value: '{member_id}'
- do: click
  target:
    role: button
    name: Search
    kind: submit
    form: search
    sole_submit: true
    frame: main
    before: q
  holds: [2]
  sends: [POST search q tok]
- do: click
  target:
    role: link
    link: member?no=*
    frame: main
    row:
      Member No.: '{member_id}'
    column: Name
    column_marks:
      Name: sort=name
      Member No.: sort=number
    unlike: [Status]
  sends: [GET member]
- do: read
  given:
  - text: '{member_id}'
    where: label
    label: Member No.
    frame: main
  output: savings_balance
  target:
    role: cell
    frame: main
    row:
      Type: Savings
    column: Balance
    column_marks:
      Balance: sort=balance
      Type: sort=type
    unlike: [Account No., Available, Standing]
outcomes:
- code: NOT_FOUND
  after: 3
  message: No member found.
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown member_id gives NOT_FOUND.
