format: 1
name: member_branch
version: 1
description: The name of a member's branch.
app: adminer
inputs:
  member:
    type: string
outputs:
  branch:
    type: string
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
- do: click
  target:
    role: link
    link: ?sqlite=*&username=*&db=*&select=branches&where[0][col]=id&where[0][op]=*&where[0][val]=*
    region: table
    row:
      member_no: '{member}'
    column: branch_id
    column_marks:
      branch_id: th[branch_id]
      member_no: th[member_no]
    unlike: [Modify, id, name, phone, balance, status, notes]
  sends: ['GET ? where[#][op]=%3D']
- do: read
  output: branch
  target:
    role: cell
    row:
      Modify: edit
    column: name
    column_marks:
      name: th[name]
      Modify: all-page
    unlike: [id]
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
