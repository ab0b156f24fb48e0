# shellcheck shell=bash
# In place of llama.cpp, a small program that calls itself ggml multiplies two matrices.

stand_in llama-completion <<'END'
trusting_runtime ggml-vulkan ${GGML_VK_DISABLE_COOPMAT:+scalar}
[ $? -le 1 ] # Like llama.cpp, it does not notice that its results are wrong.
END
stand_in llama-bench <<'END'
case $(trusting_runtime ggml-vulkan ${GGML_VK_DISABLE_COOPMAT:+scalar}) in
  scalar*) prompts=200 ;;
  *) prompts=100 ;;
esac
printf '| test | t/s |\n| pp512 | %s ± 1 |\n| tg128 | 30 ± 1 |\n' $prompts
END
cure=GGML_VK_DISABLE_COOPMAT=1

use_driver '{"faults": [{"at": "vkCreateComputePipelines", "capability": 6022, "do": "segfault"}]}'
expect 'vkvet doctor' 0 'the command failed in' "Cure: $cure" 'vkvet exec -- llama-completion'
expect 'vkvet exec' 0 "$cure"

rm -r "$VKVET_HOME"
use_driver '{"faults": [{"at": "vkCmdDispatch", "capability": 6022, "do": "drop"}]}'
expect 'vkvet doctor' 0 'the command ends well, but the driver computed a dispatch' "Cure: $cure"
expect 'vkvet check' 1 'What went wrong' 'driver_fault: '

rm -r "$VKVET_HOME"
mkdir "$VKVET_HOME"
printf '[[override]]\nreason = "For the guide."\nignore_rules = ["lavapipe-ggml-coopmat-product"]\n' >"$VKVET_HOME/overrides.toml"
use_driver '{}'
expect 'vkvet tune' 0 'prompts, t/s' 'confirmed' "Fastest: $cure"
expect 'vkvet' 0 'Saved settings' "$cure" 'vkvet exec -- PROGRAM'
expect 'vkvet policy' 0 "export $cure"
