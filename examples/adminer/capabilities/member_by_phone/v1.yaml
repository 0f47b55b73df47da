format: 1
name: member_by_phone
version: 1
description: The member who has a phone number.
app: adminer
inputs:
  phone:
    type: string
outputs:
  member:
    type: string
  name:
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
  value: phone
- do: fill
  target:
    role: textbox
    field: where[0][val]
    kind: search
    form: '?'
    region: fieldset-search
    before: where[0][op]
    unlike: ['where[0][op]', 'where[01][col]', 'where[0][col]']
  value: '{phone}'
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
  output: member
  target:
    role: cell
    row:
      phone: '{phone}'
    column: member_no
    column_marks:
      member_no: th[member_no]
      phone: th[phone]
    unlike: [Modify, id, name, branch_id, balance, status, notes]
- do: read
  output: name
  target:
    role: cell
    row:
      phone: '{phone}'
    column: name
    column_marks:
      name: th[name]
      phone: th[phone]
    unlike: [Modify, id, member_no, branch_id, balance, status, notes]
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
  - An unknown phone gives NOT_FOUND.
