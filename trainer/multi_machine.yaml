# Two machines of four GPUs. Run on each, with its own rank and the first one's address:
#   accelerate launch --config_file trainer/multi_machine.yaml --machine_rank 0 \
#       --main_process_ip ADDRESS trainer/run_probes.py --encoder ...
# Each needs the same data and models. Without a shared cache, they send each other their vectors.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 8
machine_rank: 0
main_process_port: 29500
rdzv_backend: static
same_network: true
gpu_ids: all
mixed_precision: "no"
use_cpu: false
