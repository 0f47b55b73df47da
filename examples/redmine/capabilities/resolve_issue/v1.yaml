format: 1
name: resolve_issue
version: 1
description: Resolve an issue with a note.
app: redmine
inputs:
  issue:
    type: string
  note:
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
- do: click
  given:
  - text: '{*} #{issue}'
    where: heading
  target:
    role: link
    name: Edit
    link: issues/{issue}/edit
    region: content
- do: select
  given:
  - text: '{*} #{issue}'
    where: heading
  target:
    role: combobox
    name: Status
    field: issue[status_id]
    id: issue_status_id
    form: issues/*
    region: attributes
  value: Resolved
  sends:
  - POST issues/*/edit.js _method=patch authenticity_token form_update_triggered_by issue[assigned_to_id] issue[custom_field_values][#]
    issue[description] issue[done_ratio] issue[due_date] issue[estimated_hours] issue[is_private] issue[lock_version]
    issue[notes] issue[parent_issue_id] issue[priority_id] issue[private_notes] issue[start_date] issue[status_id]
    issue[subject] issue[tracker_id] last_journal_id time_entry[activity_id] time_entry[comments] time_entry[hours]
    utf# was_default_status
  pace: late
- do: fill
  given:
  - text: '{*} #{issue}'
    where: heading
  target:
    role: textbox
    field: issue[notes]
    id: issue_notes
    kind: textarea
    form: issues/*
    region: add_notes
    before: Help
  value: '{note}'
- do: click
  given:
  - text: '{*} #{issue}'
    where: heading
  target:
    role: button
    name: Submit
    field: commit
    kind: submit
    form: issues/*
    sole_submit: true
    region: issue-form
    before: Files
  effect: write
  holds: [4, 5]
  writes:
  - POST issues/{issue} _method=patch issue[notes]={note} attachments[dummy][file] authenticity_token commit form_update_triggered_by
    issue[assigned_to_id] issue[custom_field_values][#] issue[description] issue[done_ratio] issue[due_date] issue[estimated_hours]
    issue[is_private] issue[lock_version] issue[parent_issue_id] issue[priority_id] issue[private_notes] issue[start_date]
    issue[status_id] issue[subject] issue[tracker_id] last_journal_id time_entry[activity_id] time_entry[comments]
    time_entry[hours] utf#
  then:
  - text: Successful update.
  read_back:
    path: [1, 2]
    given:
    - text: '{*} #{issue}'
      where: heading
    shows:
    - text: Resolved
      target:
        role: text
        label: Status
    adds:
      '': '{note}'
  pace: late
outcomes:
- code: NOT_FOUND
  after: 2
  message: Results (0)
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, up to its write.
  - An unknown issue gives NOT_FOUND.
  - The write of step 6 was read back.
