content: sha256:33ef1606834572b8464d961ef2fdda7233d635efccc4318f54fe479686c6f3ce
tenants:
  default:
    why_not: 'At step 3: This button works through a script.'
