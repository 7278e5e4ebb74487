github:
  app_id: 12345
  key_file: /etc/postern/secrets/app.pem
secrets:
  key_dir: /etc/postern/keys
