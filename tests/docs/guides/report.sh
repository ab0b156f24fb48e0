# shellcheck shell=bash

given report.txt
expect 'vkvet explain' 0 'B580' 'Cause    Possibly: ' 'Ask for  ' 'intel-windows-xe2-device-lost, reported'
expect 'vkvet explain' 0 'Cause    Likely: ' 'Update the driver to 101.8860 or later'
expect 'vkvet explain' 0 'It is not intel-windows-xe2-device-lost' 'GGML_VK_MAX_NODES_PER_SUBMIT=1'

mkdir reports
cp "${root:?}/tests/import/reports/gpuinfo.json" reports
expect 'vkvet import' 0 '0 rejected'
expect 'vkvet search' 0 'This is what they advertise' 'maxBufferSize  Since' '2 GiB'
