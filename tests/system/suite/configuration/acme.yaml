secrets:
  - name: billing token
  - name: npm
    enabled: false
secretContexts:
  - name: build
    secrets:
      - env: NPM_TOKEN
        secret: npm
environments:
  - name: hosted
    url: http://127.0.0.1:1/workspace
resultHandlers:
  - name: archive
    url: http://127.0.0.1:1/results
toolApprovalHooks:
  - name: reviewer
    onHookError: pause
    url: http://127.0.0.1:1/review
toolServers:
  - name: docs
    url: http://127.0.0.1:1/mcp
    auth:
      type: bearer
      secret: billing token
    trusted: true
httpConnections:
  - name: billing
    timeoutMs: 5000
    spec: |
      openapi: 3.1.0
      info: {title: Billing, version: "1"}
      servers: [{url: "http://127.0.0.1:1"}]
      paths:
        /invoices:
          get: {operationId: listInvoices}
agents:
  - name: fixer
    context: |
      Fix issues.
      Sign as Zoë.
    workspace:
      type: managed
      secretContexts:
        - build
    capabilities:
      github:
        connection: acme-github
        repositories:
          - acme/app
          - acme/web-*
        approval: once
      toolServers:
        - toolServer: docs
      http:
        - connection: billing
          approval: never
    rules:
      - tools:
          - github_merge_*
        then: deny
    approvals:
      hook: reviewer
    approvers:
      people:
        - ada
        - kim@example.com
  - name: support
    workspace:
      type: remote
      environment: hosted
    artifacts:
      resultHandler: archive
      overflow: false
notifiers:
  - name: ops
    type: slack
    events:
      - approval.requested
groups:
  - group: platform
    role: approver
    agents:
      - fixer
people:
  - githubLogin: ada
    role: admin
    agents:
      - fixer
      - support
  - email: kim@example.com
    name: Kim
    role: member
