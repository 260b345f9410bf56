# vitis_hls -f run.tcl
#
# ALLO_SIM_STEPS chooses among the steps: csim csynth cosim export.
# Vitis's csim and cosim run the units one after another, so they fail where a unit waits for a
# later one. `allo-sim cosim --csim` runs them together.
set steps {csim csynth}
if {[info exists ::env(ALLO_SIM_STEPS)]} {set steps [split $::env(ALLO_SIM_STEPS)]}

cd [file dirname [file normalize [info script]]]
open_project -reset project
set_top relay
add_files kernel.cpp -cflags {-std=c++14 -ffp-contract=off}
add_files -tb testbench.cpp -cflags {-std=c++14}
add_files -tb calls.txt
open_solution -reset solution -flow_target vivado
set_part "xcu280-fsvh2892-2L-e"
create_clock -period 3.333
# A pipeline that stalls as a whole can deadlock where this style drains.
config_compile -pipeline_style flp

if {"csim" in $steps} csim_design
if {"csynth" in $steps} csynth_design
if {"cosim" in $steps} cosim_design
if {"export" in $steps} export_design
exit
