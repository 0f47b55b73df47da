format: 1
name: adminer
secrets: [password]
sign_in:
- do: select
  target:
    role: combobox
    name: System
    field: auth[driver]
    form: '?'
    region: content
  value: SQLite 3
- do: fill
  target:
    role: textbox
    name: Database
    field: auth[db]
    form: '?'
    region: content
    before: auth[password]
  value: office.db
- do: fill
  target:
    role: textbox
    name: Username
    field: auth[username]
    id: username
    form: '?'
    region: content
    before: auth[driver]
  value: clerk
- do: fill
  target:
    role: textbox
    name: Password
    field: auth[password]
    kind: password
    form: '?'
    region: content
    before: auth[username]
  value: '{password}'
- do: click
  target:
    role: button
    name: Login
    kind: submit
    form: '?'
    sole_submit: true
    region: content
    before: auth[db]
  sends:
  - POST ? auth[db] auth[driver] auth[password] auth[username]
  - GET ?
tenants:
  default:
    url: http://127.0.0.1:8102/
