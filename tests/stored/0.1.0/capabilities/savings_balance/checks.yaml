examples:
- inputs:
    member_id: '1002'
