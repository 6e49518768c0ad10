# tiips-strings. It is sized for a GPU.
domain: strings
split: in_distribution
features: true
seed: 2

synthesizer:
  final_target_share: 0.45
  fewer_examples_share: 0.05
  muon: true
  model: &model
    hidden_size: 128
    intermediate_size: 384
    num_state_layers: 2
    num_goal_layers: 2
    num_hidden_layers: 3
    num_attention_heads: 4
    dropout: 0.0  # no row is seen twice
    max_distance: 32
    max_cross_distance: 64
    example_stride: 1000
    separator_opens_example: true
  training: &training
    max_steps: 14000
    per_device_train_batch_size: 1024
    learning_rate: 4.0e-3
    lr_scheduler_type: linear
    warmup_steps: 100
    adam_beta2: 0.98
    weight_decay: 0.03
    bf16: true

subgoal_model:
  fewer_examples_share: 0.05
  muon: true
  model:
    <<: *model
    hidden_size: 96
    intermediate_size: 192
    num_state_layers: 1
    num_hidden_layers: 2
  training:
    <<: *training
    max_steps: 6000
    per_device_train_batch_size: 512
