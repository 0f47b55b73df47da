content: sha256:3126dbe71fa59bd9295b58f456cf979de20a1a1c81dba26af239f33a92a3f3db
tenants:
  default:
    why_not: A script sends GET / (sqlite, username, db, script), whose answer may reach the screen.
