format: 1
name: homebank
tenants:
  default:
    url: desktop:homebank office.xhb
