format: 1
name: account_balance
version: 1
description: Today's balance of the account with this name.
app: homebank
inputs:
  account:
    type: string
outputs:
  balance:
    type: money
formats:
  decimal: .
steps:
- do: read
  output: balance
  target:
    role: cell
    row:
      Accounts: '{account}'
    column: Today
    unlike: [Reconciled, Cleared, Future]
outcomes:
- code: NOT_FOUND
  after: 0
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown account gives NOT_FOUND.
