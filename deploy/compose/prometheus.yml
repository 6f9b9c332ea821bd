global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tokend
    static_configs:
      - targets: ["tokend-1:8080", "tokend-2:8080"]
