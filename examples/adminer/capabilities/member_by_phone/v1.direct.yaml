content: sha256:d071034d81bbedde2e1e98113c78987fd158240245160d0159543cf9c48d584e
tenants:
  default:
    why_not: A script sends GET / (sqlite, username, db, script), whose answer may reach the screen.
