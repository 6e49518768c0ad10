# The second stage of tiips-strings, about as long as the first: tiips train strings --init runs/strings-warmup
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
    max_steps: 3800
    per_device_train_batch_size: 64
    learning_rate: 4.0e-3
    lr_scheduler_type: linear
    warmup_steps: 50
    adam_beta2: 0.98
    weight_decay: 0.03
    bf16: true  # twice as fast on CPUs that have it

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
    max_steps: 2500
    per_device_train_batch_size: 32
