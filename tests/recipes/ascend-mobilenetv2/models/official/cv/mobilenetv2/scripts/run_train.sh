#!/usr/bin/env bash
# Like the vendor's: it must start in scripts/, leaves its ranks in the background, and exits 0.
platform=$1
case $platform in
Ascend) count=$2 devices=$3 table=$4 && shift 4 ;;
GPU) count=$2 devices=$3 && shift 3 ;;
CPU) shift ;;
esac
if [[ $# != [134] || ! -d $1 ]]; then
	echo "Usage: run_train.sh PLATFORM ... DATASET_PATH [CKPT_PATH FREEZE_LAYER [FILTER_HEAD]]"
	exit 1
fi
train=(python "$PWD/../train.py" "--platform=$platform" "--dataset_path=$1"
	"--pretrain_ckpt=$2" "--freeze_layer=${3-none}" "--filter_head=${4-False}")
rm -rf ../train
mkdir ../train && cd ../train || exit

if [[ $platform == Ascend ]]; then
	IFS=, read -r -a ids <<<"$devices"
	for ((rank = 0; rank < count; rank++)); do
		mkdir "rank$rank" && cd "rank$rank" || exit
		echo "start training for rank $rank, device ${ids[rank]}"
		RANK_TABLE_FILE=$table RANK_SIZE=$count RANK_ID=$rank DEVICE_ID=${ids[rank]} "${train[@]}" &>"log$rank.log" &
		cd ..
	done
elif [[ $platform == GPU ]]; then
	CUDA_VISIBLE_DEVICES=$devices mpirun -n "$count" --allow-run-as-root --output-filename log_output \
		--merge-stderr-to-stdout "${train[@]}" &>../train.log &
else
	"${train[@]}" &>../train.log &
fi
