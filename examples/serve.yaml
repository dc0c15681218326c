# The service on a Ray cluster: serve deploy examples/serve.yaml
proxy_location: HeadOnly
http_options:
  host: 127.0.0.1  # On the head. Without this line, `serve deploy` listens on every interface.
  port: 8000
logging_config:
  enable_access_log: false
applications:
  - name: rl-summ
    import_path: rl_summ.serving.deployments:application
    args:
      replicas: 2
      # model: s3://my-bucket/runs/hysum  # The head reads it, so no other node needs credentials.
    # Without a token, only the head itself and tunnels to it are answered.
    # runtime_env:
    #   env_vars: {RL_SUMM_TOKEN: a-long-random-secret}
