global:
  scrape_interval: 30s
  scrape_timeout: 10s
  evaluation_interval: 30s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: producer
    static_configs:
      - targets: ["producer:9400"]

  # Docker's DNS gives the address of every replica. List workers on other hosts under static_configs.
  - job_name: worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9400}

  - job_name: web
    static_configs:
      - targets: ["web:9400"]

  - job_name: triton
    static_configs:
      - targets: ["triton:8002"]

  - job_name: alertmanager
    static_configs:
      - targets: ["alertmanager:9093"]
