format: 1
name: transfer
version: 1
app: teller
inputs:
  member_id:
    type: string
  amount:
    type: money
  memo:
    type: string
outputs:
  reference:
    type: string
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
- do: click
  given:
  - text: '{member_id}'
    where: label
    label: Member No.
    frame: main
  target:
    role: link
    name: Transfer Funds
    link: transfer?no=*
    frame: main
  sends: [GET transfer]
- do: select
  given:
  - text: '{member_id}'
    where: label
    label: Member No.
    frame: main
  target:
    role: combobox
    name: From Account
    field: src
    form: transfer
    frame: main
    unlike: [To Account, dst]
  value: Savings
- do: select
  target:
    role: combobox
    name: To Account
    field: dst
    form: transfer
    frame: main
    before: src
    unlike: [From Account, src]
  value: Checking
- do: fill
  target:
    role: textbox
    name: Amount
    field: amt
    form: transfer
    frame: main
    before: dst
  value: '{amount}'
- do: fill
  target:
    role: textbox
    name: Memo
    field: memo
    form: transfer
    frame: main
    before: amt
  value: '{memo}'
- do: click
  given:
  - text: '{member_id}'
    where: label
    label: Member No.
    frame: main
  target:
    role: button
    name: Post Transfer
    kind: submit
    form: transfer
    sole_submit: true
    frame: main
    before: memo
  effect: write
  holds: [6, 7, 8, 9]
  dialogs:
  - text: Post this transfer?
    accept: true
  writes:
  - POST transfer no={member_id} amt={amount} memo={memo} dst src tok
  then:
  - text: Transfer posted.
    frame: main
  read_back:
    path: [1, 2, 3, 4, 13]
    given:
    - text: '{member_id}'
      where: label
      label: Member No.
      frame: main
    adds:
      Amount: '{amount}'
      Memo: '{memo}'
      From Account: Savings
      To Account: Checking
- do: read
  given:
  - text: '{member_id}'
    where: label
    label: Member No.
    frame: main
  output: reference
  target:
    role: text
    label: Reference
    shape: A999999
    frame: main
- do: click
  target:
    role: link
    link: member?no={member_id}
    frame: main
  sends: [GET member]
- do: click
  given:
  - text: '{member_id}'
    where: label
    label: Member No.
    frame: main
  target:
    role: link
    name: Transaction History
    link: history?no=*
    frame: main
  sends: [GET history]
outcomes:
- code: NOT_FOUND
  after: 3
  message: No member found.
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, up to its write.
  - An unknown member_id gives NOT_FOUND.
  - The write of step 10 was read back.
