repo:
  namespace: apio
  api: v2.0
