format: 1
name: issue_by_account
version: 1
description: The issue about an account, and the phone it came from.
app: redmine
inputs:
  account:
    type: string
outputs:
  subject:
    type: string
  phone:
    type: string
steps:
- do: fill
  target:
    role: textbox
    name: Search
    field: q
    id: q
    form: search
    region: quick-search
  value: '{account}'
- do: press
  target:
    role: textbox
    name: Search
    field: q
    id: q
    form: search
    region: quick-search
  value: Enter
  holds: [1]
  sends: [GET search]
  pace: late
- do: click
  given:
  - text: search?utf8=*&scope=*&q={account}
    where: url
  target:
    role: link
    link: issues/*
    region: search-results
  sends: [GET issues/*]
  pace: late
- do: read
  given:
  - text: '{account}'
    where: label
    label: Account
  output: subject
  target:
    role: text
    kind: h3
    region: content
- do: read
  given:
  - text: '{account}'
    where: label
    label: Account
  output: phone
  target:
    role: text
    name: '{*} by phone from {*}'
  pick: '{*} by phone from {value}.'
outcomes:
- code: NOT_FOUND
  after: 2
  message: Results (0)
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown account gives NOT_FOUND.
