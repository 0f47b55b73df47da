content: sha256:e93226997a7ec658889dc45afb435e978423b219c1143c467344fcea311d1e44
tenants:
  default:
    pages: [e4a6a0577479b2b4]
  east:
    pages: [e4a6a0577479b2b4]
  south:
    pages: [e4a6a0577479b2b4]
