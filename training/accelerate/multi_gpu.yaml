# A process per GPU, in bfloat16. Give their number with --num_processes.
compute_environment: LOCAL_MACHINE
num_machines: 1
distributed_type: MULTI_GPU
num_processes: 2
use_cpu: false
mixed_precision: bf16
