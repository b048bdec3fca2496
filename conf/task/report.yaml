# @package _global_
task: report

compare: null # the out folders of other studies, to set beside this one
focus: null # the methods to set against each of the others; default: the study's
