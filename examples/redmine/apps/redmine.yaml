format: 1
name: redmine
secrets: [password]
sign_in:
- do: fill
  target:
    role: textbox
    name: Login
    field: username
    id: username
    form: login
    region: login-form
  value: clerk
- do: fill
  target:
    role: textbox
    name: Password
    field: password
    id: password
    kind: password
    form: login
    region: login-form
  value: '{password}'
- do: click
  target:
    role: button
    name: Login
    field: login
    id: login-submit
    kind: submit
    form: login
    sole_submit: true
    region: login-form
    before: password
  sends:
  - POST login authenticity_token login password username utf#
  pace: late
tenants:
  default:
    url: http://127.0.0.1:8103/login
