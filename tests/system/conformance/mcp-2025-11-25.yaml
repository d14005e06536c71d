# What the suite asks for and the gateway does not offer. An entry that passes fails the run too.
server:
  # These call test tools by fixed names, which the gateway does not have.
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content

  # The same, and only a slow call gets progress.
  - tools-call-with-progress

  # It has no prompts, and so nothing to complete.
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete

  # It has no resources.
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe

  # It sends no logs to clients.
  - logging-set-level
  - tools-call-with-logging

  # It never asks the client anything: approvals are decided with a credential of their own.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums

  # It keeps no sessions, so the scenario only warns that it has nothing to test.
  - server-sse-multiple-streams
