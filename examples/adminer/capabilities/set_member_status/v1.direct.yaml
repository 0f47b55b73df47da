content: sha256:3a93079af74a1058843ccf3c9b8787919c04f2cd0a4c11ff51383064b23eb074
tenants:
  default:
    why_not: A script sends GET / (sqlite, username, db, script), whose answer may reach the screen.
