content: sha256:fca8f77e314d92793251d019ca36b02e664221402ea76fd70cea8aa31775591c
tenants:
  default:
    why_not: A script sends GET / (sqlite, username, db, script), whose answer may reach the screen.
