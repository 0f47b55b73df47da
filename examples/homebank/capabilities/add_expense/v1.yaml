format: 1
name: add_expense
version: 1
description: Add an expense, given as a negative amount, and save the file.
app: homebank
inputs:
  account:
    type: string
  amount:
    type: money
  memo:
    type: string
formats:
  decimal: .
steps:
- do: click
  target:
    role: cell
    row:
      Accounts: '{account}'
    column: Accounts
    unlike: [Reconciled, Cleared, Today, Future]
- do: click
  target:
    role: button
    name: Add
    kind: submit
  sends: [INPUT window action=Add]
- do: fill
  given:
  - text: '{account}'
    where: field
    label: account
  target:
    role: textbox
    name: Amount
    field: amount
    region: dialog
  value: '{amount}'
- do: fill
  target:
    role: textbox
    name: Memo
    field: memo
    region: dialog
  value: '{memo}'
- do: click
  given:
  - text: '{account}'
    where: field
    label: account
  target:
    role: button
    name: Add
    kind: submit
    region: dialog
    unlike: [Add & Keep]
  effect: write
  holds: [3, 4]
  writes:
  - INPUT dialog action=Add amount={amount} memo={memo}
  reviews: true
- do: click
  given:
  - text: '{account}'
    where: field
    label: account
  target:
    role: button
    name: Close
    kind: submit
    region: dialog
  sends: [INPUT dialog action=Close]
- do: click
  target:
    role: button
    name: Save
    kind: submit
  effect: write
  writes: [INPUT window action=Save]
  read_back:
    path: [1, 8]
    given:
    - text: '{account} - {*}'
      where: heading
    adds:
      Expense: '{amount}'
      Memo: '{memo}'
- do: click
  target:
    role: button
    name: Show
    kind: submit
  sends: [INPUT window action=Show]
leave:
  do: click
  target:
    role: button
    name: Close
    kind: submit
    region: dialog
  sends: [INPUT dialog action=Close]
outcomes:
- code: NOT_FOUND
  after: 0
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, up to its write.
  - An unknown account gives NOT_FOUND.
  - The write of step 7 was read back.
