# For the scheduler, the workers and `writerid` alike. Each refuses a peer whose certificate
# the authority in ca.pem did not sign.
distributed:
  comm:
    require-encryption: true
    default-scheme: tls
    tls:
      ca-file: /etc/writerid/tls/ca.pem
      scheduler: &identity
        cert: /etc/writerid/tls/cert.pem
        key: /etc/writerid/tls/key.pem
      worker: *identity
      client: *identity
