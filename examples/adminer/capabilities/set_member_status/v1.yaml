format: 1
name: set_member_status
version: 1
description: Set a member's status.
app: adminer
inputs:
  member:
    type: string
  status:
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
    name: edit
    link: ?sqlite=*&username=*&db=*&edit=members&where[id]=*
    region: table
    row:
      member_no: '{member}'
    column: Modify
    column_marks:
      Modify: all-page
      member_no: th[member_no]
    unlike: [id, name, phone, branch_id, balance, status, notes]
  sends: ['GET ?']
- do: fill
  given:
  - text: '{member}'
    where: field
    label: fields[member_no]
  target:
    role: textbox
    field: fields[status]
    kind: textarea
    form: '?'
    region: form
    before: function[status]
    unlike: [status, 'fields[balance]', 'fields[notes]', 'function[status]', 'fields[balance]', 'fields[notes]']
  value: '{status}'
- do: click
  given:
  - text: '{member}'
    where: field
    label: fields[member_no]
  target:
    role: button
    name: Save
    kind: submit
    form: '?'
    region: form
    before: fields[notes]
    unlike: [Save and continue edit, insert]
  effect: write
  holds: [7]
  writes:
  - POST ? where[id]={in_page_address} fields[member_no]={member} fields[status]={status} db edit fields[balance]
    fields[branch_id] fields[id] fields[name] fields[notes] fields[phone] function[balance] function[branch_id]
    function[id] function[member_no] function[name] function[notes] function[phone] function[status] referer save
    sqlite token username
  then:
  - text: Item has been updated. {*}
  read_back:
    path: [1, 2, 3, 4, 5]
    shows:
    - text: '{status}'
      target:
        role: cell
        row:
          member_no: '{member}'
        column: status
        column_marks:
          status: th[status]
          member_no: th[member_no]
        unlike: [Modify, id, name, phone, branch_id, balance, notes]
outcomes:
- code: NOT_FOUND
  after: 5
  message: No rows.
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, up to its write.
  - An unknown member gives NOT_FOUND.
  - The write of step 8 was read back.
