# The paper's models and schedule: 25M parameters each, plain tokens, and a synthesizer that only sees subgoals.
# The authors' runs took 5 hours (lists) or a day (strings) on 8 TPUs. Choose with --domain and --split.
domain: lists
split: in_distribution
features: false
seed: 10

synthesizer:
  final_target_share: 0.0
  model: &model
    hidden_size: 512
    intermediate_size: 1024
    num_attention_heads: 4
    num_state_layers: 3
    num_goal_layers: 3
    num_hidden_layers: 3
    dropout: 0.1
  training: &training
    max_steps: 500000
    per_device_train_batch_size: 128
    learning_rate: 2.0e-4
    lr_scheduler_type: inverse_sqrt
    warmup_steps: 16000
    adam_beta2: 0.98
    adam_epsilon: 1.0e-9
    weight_decay: 0.1
    max_grad_norm: 0.0

subgoal_model:
  model: *model
  training: *training

per_domain:
  lists:
    synthesizer: {example_stride: 60, max_distance: 60, max_cross_distance: 180}
    subgoal_model: {example_stride: 60, max_distance: 60, max_cross_distance: 180}
  strings:
    synthesizer: {example_stride: 20, max_distance: 20, max_cross_distance: 80}
    subgoal_model: {example_stride: 200, max_distance: 200, max_cross_distance: 800}
