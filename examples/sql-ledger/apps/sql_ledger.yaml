format: 1
name: sql_ledger
secrets: [password]
sign_in:
- do: fill
  target:
    role: textbox
    name: Name
    field: login
    form: login.pl
  value: admin
- do: fill
  target:
    role: textbox
    name: Password
    field: password
    kind: password
    form: login.pl
    before: login
  value: '{password}'
- do: click
  target:
    role: button
    name: Login
    field: action
    kind: submit
    form: login.pl
    sole_submit: true
    before: password
  sends:
  - POST login.pl action=Login js login password path
  - GET menu.pl action=acc_menu
  - GET am.pl action=company_logo
tenants:
  default:
    url: http://127.0.0.1:8101/login.pl
