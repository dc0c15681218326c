"""The decision processes. `gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", data=SOURCE)` imports this module."""

import gymnasium

gymnasium.register("CopyOrRewrite-v0", "rl_summ.inference.playing:CopyOrRewrite")
gymnasium.register("TakeOrSkip-v0", "rl_summ.inference.playing:TakeOrSkip")
