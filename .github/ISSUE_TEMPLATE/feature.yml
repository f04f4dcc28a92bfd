name: Something is missing
description: Ask for a feature, or for a change in how one works.
labels: [enhancement]
body:
  - type: textarea
    id: need
    attributes:
      label: What are you trying to do?
      description: English or Chinese is fine.
    validations:
      required: true
  - type: textarea
    id: today
    attributes:
      label: What stops you today?
      description: If you have tried a plugin, a skill or an MCP server for it, say what that lacked.
  - type: textarea
    id: proposal
    attributes:
      label: How might it work?
