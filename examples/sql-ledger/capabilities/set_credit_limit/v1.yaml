format: 1
name: set_credit_limit
version: 1
description: Set a customer's credit limit.
app: sql_ledger
inputs:
  customer:
    type: string
  limit:
    type: money
formats:
  decimal: .
steps:
- do: click
  target:
    role: button
    name: Customers
    link: call:/SwitchMenu/sub22
    kind: div
    frame: acc_menu
  reveals: true
- do: click
  target:
    role: button
    name: Reports
    link: call:/SwitchMenu/sub24
    kind: div
    frame: acc_menu
    needs: [link]
  reveals: true
- do: click
  target:
    role: link
    name: Search
    link: ct.pl?path=*&action=search&level=Customers--Reports--Search&login=*&js=*&db=customer
    frame: acc_menu
  sends: [GET ct.pl action=search]
- do: fill
  target:
    role: textbox
    name: Customer Number
    field: customernumber
    form: ct.pl
    frame: main_window
    before: notes
    unlike: [Customer, name]
  value: '{customer}'
- do: click
  target:
    role: button
    name: Continue
    field: action
    kind: submit
    form: ct.pl
    sole_submit: true
    frame: main_window
    before: l_enddate
  holds: [4]
  sends:
  - POST ct.pl action=Continue nextsub=list_names ARAP address city closed contact customernumber db email interval
    l_amount l_contact l_email l_name l_phone l_tax l_total login month name notes open path phone startdatefrom
    startdateto state status transdatefrom transdateto year zipcode
- do: click
  given:
  - text: '{*} Number : {customer}'
    frame: main_window
  target:
    role: link
    link: ct.pl?action=edit&id=*&db=*&path=*&login=*&status=*&callback=*
    frame: main_window
    hit:
      input: customer
      mentioned_in: E-mail
    column: Customer
    column_marks:
      Customer: sort=name
    unlike: [Contact, Phone, E-mail]
  sends: [GET ct.pl action=edit]
- do: fill
  given:
  - text: '{customer}'
    where: field
    label: customernumber
    frame: main_window
  target:
    role: textbox
    name: Credit Limit
    field: creditlimit
    form: ct.pl
    frame: main_window
    before: arap_accno
  value: '{limit}'
- do: click
  given:
  - text: '{customer}'
    where: field
    label: customernumber
    frame: main_window
  target:
    role: button
    name: Save
    kind: submit
    form: ct.pl
    frame: main_window
    before: Update
    unlike: [Save as new]
  effect: write
  holds: [7]
  writes:
  - POST ct.pl action=update,Save customernumber={customer} creditlimit={limit} id={in_page_address} ARAP address#
    addressid arap_accno bankaddress# bankcity bankcountry bankname bankstate bankzipcode bcc bic callback cashdiscount
    cc city clearingnumber contactid contacttitle country curr db discount discount_accno discountterms email enddate
    fax firstname gender iban lastname login membernumber mobile name notes occupation path payment_accno phone
    precision prepayment_accno reference_rows referencearchive_id_# referencecode_# referencedescription_# referencefilename_#
    referencefolder_# referencetmpfile_# referenceurl salutation selectarap selectbusiness selectcurrency selectdiscount
    selectemployee selectlanguage selectpayment selectpaymentmethod selectpricegroup shiptoaddress# shiptocity shiptocontact
    shiptocountry shiptoemail shiptofax shiptoname shiptophone shiptostate shiptozipcode sic_code startdate state
    status tax_#_description taxaccounts taxnumber terms threshold typeofcontact update_contact zipcode
  then:
  - text: Contact
    frame: main_window
  read_back:
    path: [1, 2, 3, 4, 5, 6]
    given:
    - text: '{customer}'
      where: field
      label: customernumber
      frame: main_window
    shows:
    - text: '{limit}'
      target:
        role: textbox
        name: Credit Limit
        field: creditlimit
        form: ct.pl
        frame: main_window
        before: arap_accno
outcomes:
- code: NOT_FOUND
  after: 5
  missing_key: true
provenance:
  taught_by: drive
  taught_on: '2027-01-02'
  proof:
  - Replayed in a fresh session, up to its write.
  - An unknown customer gives NOT_FOUND.
  - The write of step 8 was read back.
