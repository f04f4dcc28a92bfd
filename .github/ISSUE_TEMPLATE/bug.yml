name: Something is wrong
description: The bot, the command, the console or a node does not do what the manual says.
labels: [bug]
body:
  - type: markdown
    attributes:
      value: |
        English or Chinese is fine. For a security fault, follow SECURITY.md instead.
        Take tokens, keys and other people's messages out of what you paste.
  - type: textarea
    id: steps
    attributes:
      label: What did you do?
      description: The messages or commands, and the settings that bear on them.
    validations:
      required: true
  - type: textarea
    id: result
    attributes:
      label: What happened, and what did you expect?
    validations:
      required: true
  - type: input
    id: version
    attributes:
      label: Version
      description: From `nahida --version`, or the commit.
    validations:
      required: true
  - type: dropdown
    id: place
    attributes:
      label: Where does the bot run?
      options: [Cloudflare Free plan, Cloudflare Paid plan, My own machine]
    validations:
      required: true
  - type: input
    id: services
    attributes:
      label: Channel and model
      description: For QQ, also the server and its version.
  - type: textarea
    id: output
    attributes:
      label: Output of `nahida doctor`, and the lines of `nahida logs` around the fault
      render: text
