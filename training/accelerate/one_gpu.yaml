# One GPU, in bfloat16.
compute_environment: LOCAL_MACHINE
num_machines: 1
distributed_type: "NO"
num_processes: 1
use_cpu: false
mixed_precision: bf16
