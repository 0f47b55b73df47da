content: sha256:ae8b258dfcf143dd19cbe001ceecabeaf3bfc863577d23c286f87c0d118f3609
tenants:
  default:
    why_not: A script sends POST /issues/…/edit.js (utf8, _method, authenticity_token, form_update_triggered_by,
      issue[is_private]), whose answer may reach the screen.
