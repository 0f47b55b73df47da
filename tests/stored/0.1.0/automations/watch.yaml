format: 1
capability: savings_balance
inputs: {member_id: "1002"}
remember: {balance: "{outputs.savings_balance}"}
