content: sha256:1cc1c132ee2432344c0b9aa8b9d31a69c52c721bb527af4a948a57e91c4d89b8
tenants:
  default:
    why_not: Only a single write that is read back can be made without a browser.
  east:
    why_not: Only a single write that is read back can be made without a browser.
  south:
    why_not: Only a single write that is read back can be made without a browser.
