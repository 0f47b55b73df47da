format: 1
name: member_balance
version: 1
description: A member's balance.
app: adminer
inputs:
  member:
    type: string
outputs:
  balance:
    type: money
formats:
  decimal: .
steps:
- do: click
  target:
    role: link
    name: select
    link: ?sqlite=*&username=*&db=*&select=members
    region: tables
    needs: [link]
  sends: ['GET ?']
- do: click
  target:
    role: link
    name: Search
    link: '#/fieldset-search'
    region: form
- do: select
  target:
    role: combobox
    field: where[0][col]
    form: '?'
    region: fieldset-search
    unlike: ['where[0][op]', 'where[0][val]']
  value: member_no
- do: fill
  target:
    role: textbox
    field: where[0][val]
    kind: search
    form: '?'
    region: fieldset-search
    before: where[0][op]
    unlike: ['where[0][op]', 'where[01][col]', 'where[0][col]']
  value: '{member}'
- do: click
  target:
    role: button
    name: Select
    kind: submit
    form: '?'
    sole_submit: true
    region: form
    section: Action
    before: text_length
    needs: [section]
  holds: [3, 4]
  sends: ['GET ? where[#][op]=%3D']
- do: read
  output: balance
  target:
    role: cell
    row:
      member_no: '{member}'
    column: balance
    column_marks:
      balance: th[balance]
      member_no: th[member_no]
    unlike: [Modify, id, name, phone, branch_id, status, notes]
outcomes:
- code: NOT_FOUND
  after: 5
  message: No rows.
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown member gives NOT_FOUND.
