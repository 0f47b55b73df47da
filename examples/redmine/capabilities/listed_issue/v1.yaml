format: 1
name: listed_issue
version: 1
description: An issue's subject, from the project's paged list.
app: redmine
inputs:
  issue:
    type: string
outputs:
  subject:
    type: string
steps:
- do: click
  target:
    role: link
    name: Back Office
    link: projects/back-office
    region: projects-index
  sends: [GET projects/back-office]
  pace: late
- do: click
  target:
    role: link
    name: Issues
    link: projects/back-office/issues
    region: main-menu
  sends:
  - GET projects/back-office/issues
  pace: late
- do: read
  output: subject
  target:
    role: cell
    row:
      '#': '{issue}'
    column: Subject
    column_marks:
      Subject: .subject
      '#': sort=id
    unlike: [Tracker, Status, Priority, Assignee, Updated]
  turns:
  - GET projects/back-office/issues
outcomes:
- code: NOT_FOUND
  after: 2
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, with the taught outputs.
  - An unknown issue gives NOT_FOUND.
