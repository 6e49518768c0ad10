# One list pair of the study, which sets the split and the seed: a little over ten minutes of one core per model.
# As it stands, it is also the first stage of tiips-lists.
domain: lists
split: in_distribution
features: true
history: false
seed: 0

synthesizer:
  final_target_share: 0.85
  excerpt_share: 0.4
  later_step_share: 0.3
  muon: true
  model: &model
    hidden_size: 96
    intermediate_size: 192
    feature_size: 48
    num_state_layers: 1
    num_goal_layers: 2
    num_hidden_layers: 1
    num_attention_heads: 4
    dropout: 0.0  # no row is seen twice
    max_distance: 32
    max_cross_distance: 64
    example_stride: 1000
    separator_opens_example: true
  training: &training
    max_steps: 8800
    per_device_train_batch_size: 128
    learning_rate: 6.0e-3
    lr_scheduler_type: linear
    warmup_steps: 50
    adam_beta2: 0.98
    weight_decay: 0.03
    bf16: true  # twice as fast on CPUs that have it

subgoal_model:
  excerpt_share: 0.4
  later_step_share: 0.3
  muon: true
  model:
    <<: *model
    num_hidden_layers: 2
  training:
    <<: *training
    max_steps: 6000
