format: 1
name: issue_details
version: 1
description: An issue's priority, assignee and account.
app: redmine
inputs:
  issue:
    type: string
outputs:
  priority:
    type: string
  assignee:
    type: string
  account:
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
  value: '{issue}'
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
  listed:
    role: link
    link: issues/{issue}
- do: read
  given:
  - text: '{*} #{issue}'
    where: heading
  output: priority
  target:
    role: text
    label: Priority
- do: read
  given:
  - text: '{*} #{issue}'
    where: heading
  output: assignee
  target:
    role: text
    label: Assignee
- do: read
  given:
  - text: '{*} #{issue}'
    where: heading
  output: account
  target:
    role: text
    label: Account
    shape: A9999
outcomes:
- code: NOT_FOUND
  after: 2
  message: Results (0)
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown issue gives NOT_FOUND.
