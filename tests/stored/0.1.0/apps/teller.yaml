format: 1
name: teller
secrets: [password]
sign_in:
- do: fill
  target:
    role: textbox
    name: User ID
    field: uid
    form: login
  value: teller
- do: fill
  target:
    role: textbox
    name: Password
    field: pwd
    kind: password
    form: login
    before: uid
  value: '{password}'
- do: click
  target:
    role: button
    name: Sign In
    kind: submit
    form: login
    sole_submit: true
    before: pwd
  sends: [POST login pwd tok uid, GET banner, GET menu, GET home]
policy:
  standing_approvals:
    transfer:
      amount:
        max: '100'
    blind_transfer:
      amount:
        max: '100'
tenants:
  default:
    url: http://127.0.0.1:22507/north/
  east:
    url: http://127.0.0.1:22507/east/
  south:
    url: http://127.0.0.1:22507/south/
